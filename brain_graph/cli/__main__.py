from brain_graph.cli.app import main

main()
