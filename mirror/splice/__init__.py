"""Put an edit of a page's Markdown into the page's own source, and prove it. A page is never converted back.

`Dialect` shows how to teach this a markup.
"""
