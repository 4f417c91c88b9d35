"""How were the figures computed, and what do they leave out?"""
