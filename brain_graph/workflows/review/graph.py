"""The review graph: open the file, judge the process and the results apart, and conclude."""

from collections.abc import Callable

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from brain_graph.llm.answers import Usage, combine
from brain_graph.llm.runs import thread_of
from brain_graph.vault.record_log import new_id
from brain_graph.workflows.debate.debates import Debates
from brain_graph.workflows.debate.shapes import Review, Update
from brain_graph.workflows.review import judging
from brain_graph.workflows.review.case_file import File, ReviewRequest, decision_named, open_file


class State(Review, total=False):
    file: File
    process: judging.Process
    process_usage: Usage
    results: judging.Results
    results_usage: Usage | None


def build_graph(
    get_debates: Callable[[], Debates], checkpointer: Checkpointer = None
) -> CompiledStateGraph[State, None, ReviewRequest, Review]:
    """Compile the graph. This does no I/O: the nodes call `get_debates` as they run."""

    def gather_evidence(state: ReviewRequest) -> Update:
        debates = get_debates()
        file = open_file(
            debates, decision_named(state.decision_id, debates), state.include_outcomes
        )
        review_id = f"rev-{new_id(debates.core.clock.now())}"
        # A checkpointed thread would keep this run's choice for the next.
        return {"file": file, "review_id": review_id, "include_outcomes": True}

    def judge_process(state: State, config: RunnableConfig) -> Update:
        model = get_debates().cast.model_for("reviewer", config)
        process, usage = judging.judge_process(state["file"], model, config)
        return {"process": process, "process_usage": usage}

    def judge_results(state: State, config: RunnableConfig) -> Update:
        model = get_debates().cast.model_for("reviewer", config)
        results, usage = judging.judge_results(state["file"], model, config)
        return {"results": results, "results_usage": usage}

    def write_memo(state: State, config: RunnableConfig) -> Update:
        usage = combine(filter(None, [state["process_usage"], state["results_usage"]]))
        review = judging.conclude(
            state["review_id"], state["file"], state["process"], state["results"], usage
        )
        debates = get_debates()
        with debates.core.vault.transaction():
            review = debates.memos.save_review(review, state["file"]["language"], thread_of(config))
            # Until something has come of a decision, the fallback only asks for its outcome.
            if review["result"] != "unknown" or review["mode"] == "model":
                debates.lessons.learn_from_review(
                    review["review_id"], review["decision_id"], review["title"], review["lessons"]
                )
        return dict(review)

    graph = StateGraph(State, input_schema=ReviewRequest, output_schema=Review)
    graph.add_node(gather_evidence)
    graph.add_node(judge_process)
    graph.add_node(judge_results)
    graph.add_node(write_memo)
    graph.add_edge(START, "gather_evidence")
    graph.add_edge("gather_evidence", "judge_process")
    graph.add_edge("gather_evidence", "judge_results")
    graph.add_edge(["judge_process", "judge_results"], "write_memo")
    graph.add_edge("write_memo", END)
    return graph.compile(checkpointer, name="review")
