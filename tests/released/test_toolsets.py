"""A package from before `Contract.lines` still switches its tools off."""

import importlib
from dataclasses import replace

import pytest

from toolcast.runtime.app.toolsets import served


@pytest.mark.parametrize("release", ["v0_2"], indirect=True)
def test_the_board_serves_what_is_selected(package):
    board = importlib.import_module("board_contract.registry").CONTRACT
    # The release wrote this member if a tool's name was an ordinary word.
    board = replace(board, mentions={"clear": ["Use clear."]})

    def off(toolsets, read_only):
        on = served(board, toolsets, read_only, skip_confirmation=False).by_name
        return [tool.method for tool in board.tools if tool.name not in on]

    assert (off(["all"], False), off(None, False)) == ([], ["clear"])
    assert off(["all"], True) == [tool.method for tool in board.tools if not tool.read_only]
