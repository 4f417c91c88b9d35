"""The Jinja2 templates, stylesheets and script of the report."""
