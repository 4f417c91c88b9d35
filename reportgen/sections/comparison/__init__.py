"""Which differences are clear, and how many rows would settle a tie?"""
