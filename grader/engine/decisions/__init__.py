"""What people decided, and the grades that follow.

An entry is about a student and a hash of their work. It holds while that hash matches, and is otherwise a
question. `works` makes the hashes, `inputs` turns the instructor's files into entries, `record` finds the
entry that counts, and `grades` works out the totals.
"""
