"""Makes a reply of what a back end gave. Nothing here runs a tool, or reaches back into a call.

`results.py`, `content.py`, `resource.py` and `prompt.py` each have a `render(outcome)`, for one
kind of result. `page_size.py` and `page_parts.py` render pages, and `errors.py` errors.
"""
