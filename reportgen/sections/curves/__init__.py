"""How well do the scores order the rows?"""
