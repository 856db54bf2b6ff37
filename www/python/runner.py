"""Runs one program from the editor, with names of its own, and prints what a notebook would."""

import asyncio
import linecache
import sys
import traceback

import sluice_gpu as sg
from pyodide.code import eval_code_async

FILE = "program.py"


async def run(program: str, element: object) -> bool:
    names: dict[str, object] = {"__name__": "__main__"}
    # A traceback takes its lines from here.
    linecache.cache[FILE] = (len(program), None, program.splitlines(keepends=True), FILE)
    ours = asyncio.all_tasks()
    try:
        names["canvas"] = canvas = sg.bind_canvas(element)
        canvas.clear()
        last = await eval_code_async(program, names, filename=FILE)
        # The program lasts as long as the tasks that it started.
        while tasks := asyncio.all_tasks() - ours:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            for task in done:
                if not task.cancelled():
                    task.result()
        await sg.sync()
        if last is not None:
            print(repr(last))
        return True
    except BaseException as error:  # noqa: BLE001
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename == FILE]
        report.print()
        return False
    finally:
        for task in asyncio.all_tasks() - ours:
            task.cancel()
        sys.stdout.flush()
        sys.stderr.flush()
        # A program's functions and its names refer to each other, and would keep its tensors.
        names.clear()
