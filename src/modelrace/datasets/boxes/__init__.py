"""Images with boxes.

A label is a list of boxes, each [category, x, y, width, height, area, is_crowd], in the pixels of
the upright image.
"""
