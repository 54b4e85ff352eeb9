import platform

import pytest

from tests.support.harness import run_python
from tests.support.searching import BY_MEANING, NOTES, write_notes

SEARCH = """
    import sys
    from brain_graph import Brain

    with Brain(sys.argv[1]) as brain:
        brain.sync()
        print(brain.search(sys.argv[2])[0].path)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's MALLOC_PERTURB_")
@pytest.mark.parametrize("others", [0, 150])
def test_no_memory_of_the_process_is_left_in_chromas_files(vault, monkeypatch, others):
    # Memory that was allocated and never set now reads as the complement of this byte.
    monkeypatch.setenv("MALLOC_PERTURB_", str(0x5A))
    write_notes(vault, NOTES | {f"{n}.md": f"Invoice {n} was paid" for n in range(others)})
    # The first process writes the collection, and the second only reopens it.
    for query in list(BY_MEANING)[:2]:
        assert run_python(SEARCH, vault, query).stdout.strip() == BY_MEANING[query]
        files = list(vault.glob("_brain/index/vectors/**/*.bin"))
        assert files
        assert [file.name for file in files if b"\xa5" * 16 in file.read_bytes()] == []
