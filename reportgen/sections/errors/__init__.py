"""Which classes are confused, and which rows defeat every model?"""
