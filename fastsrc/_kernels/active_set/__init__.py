"""Codes that grow an atom at a time: the l1 homotopy and matching pursuit.

Both go in *rounds*. A round takes several steps among a few *candidates*, as if there were no
other atoms. One scan of all the atoms then verifies the steps, and those from the first that an
outsider would have changed are undone. So the code is the one that watching every atom gives.
Where the atoms are few, all are candidates and nothing needs verifying. Matching pursuit on
sparse rows without a Gram matrix takes `single_steps` instead.
"""
