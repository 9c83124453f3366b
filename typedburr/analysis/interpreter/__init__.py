"""An abstract interpreter: it follows values through Python code without running it.

It knows constants, containers, functions, classes and the objects of our API. Anything else is
``UNKNOWN``, about which nothing is ever reported.
"""
