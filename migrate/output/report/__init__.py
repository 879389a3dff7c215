"""The reports of `--report`: an HTML page for reviewers, and a pull request description in Markdown."""
