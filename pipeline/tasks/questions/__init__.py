"""From the rows of anyone's table to instances: the general reader."""
