"""The same answers graded by another judge or protocol: what moves, and does any conclusion change?"""
