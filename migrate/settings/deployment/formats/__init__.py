"""One reader for each file format.

A reader takes a file's path, its text and the `SettingsFiles`, and yields evidence. It raises `ValueError` for
invalid syntax. No message of such an error is shown, because parsers quote the content.
"""
