from typedburr import when

is_packed = when(status="packed")
is_paid = when(paid=True)
