"""One stream of output: what commands give back, and the renderers that show it.

    parts.py      what the loop sends out: an answer, a plan, a picture, a warning, a failure...
    figures.py    what a picture is made of: headings, sentences, tables with bars...
    pictures/     turns what tdsim/insight finds into figures
    terminal/     renders parts as text
    html/         renders parts as a page
    markdown.py   renders a report's figures, and exports.py an answer's rows, for other programs
    quoting.py    gives the words of a part, for checking what a lesson quotes

A part knows nothing of widths, escape codes or tags, and nothing reads what a renderer has written.
"""
