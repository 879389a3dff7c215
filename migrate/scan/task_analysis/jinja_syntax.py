"""Regular expressions for the tags of a Jinja template, to be used inside other patterns.

A tag cannot contain its own opening delimiter. Otherwise each unclosed one would be searched to the end of the text.
"""

JINJA_EXPRESSION = r"\{\{(?:(?!\{\{|\}\}).)*+\}\}"
JINJA_STATEMENT = r"\{%(?:(?!\{%|%\}).)*+%\}"
JINJA_COMMENT = r"\{#(?:(?!\{#|#\}).)*+#\}"
