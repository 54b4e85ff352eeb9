from brain_graph.integrations.served import served_brain

store = served_brain().store()
