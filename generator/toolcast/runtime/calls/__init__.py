"""The path of a call. `dispatch.py` starts it, and `chain.py` lists its steps."""
