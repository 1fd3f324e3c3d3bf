"""The general reader, which turns the rows of anyone's table into instances. Start with `reader.py`."""
