"""Statements as LaTeX and Markdown.

`printer` turns a formula into pieces, `breaking` sets them in lines by the widths in `metrics`,
`passage` and `chain` put words around them as `blocks`, and `tex` and `markdown` write those out.
"""
