"""The store on PostgreSQL. `base` is the Django backend; import the rest only when it is in use."""
