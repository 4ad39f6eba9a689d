"""The HTML report, and Matplotlib figures of its main views."""
