"""How an application's steps reach a store, and come back from it."""
