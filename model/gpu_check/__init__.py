"""`make gpu-check`. It runs in a bare checkout, on a Python that has the packages it names."""
