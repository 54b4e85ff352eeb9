from brain_graph.integrations.served import served_brain

graph = served_brain().graph("debate")
