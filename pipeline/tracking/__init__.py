"""Shows runs in MLflow. The journals hold the results; MLflow has only a copy, and only a helper process loads it.

A `Tracker` (tracker.py) describes each run as a view (views.py), which sender.py hands to the helper process
(helper.py). There, mirror.py writes the view to the store (store.py), with a trace for each instance (traces.py).
"""
