# The workers of a Dask cluster; set runner.address
backend: dask
address: ??? # of the scheduler, such as tcp://10.0.0.5:8786
