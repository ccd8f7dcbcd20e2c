"""Does the conclusion survive its judge?"""
