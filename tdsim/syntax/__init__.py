"""Text to syntax tree. `parser.parse` is the way in; the grammar is in `grammar/*.lark`.

`tokens` cuts the text up, `lexer` and `contextual_lexer` name each token for the grammar, and as
`shift_reduce` recognises a rule, its function in `builders/` makes one of the `nodes/`.
"""
