"""The system and its sessions. A request goes from session.py to requests.py, and through:

syntax     text to a syntax tree
binder     names and types
planner    steps, chosen by cost
explain    the steps in English, or
executor   the steps run on the AMPs
"""
