"""Private. The Gradio page and its routes."""
