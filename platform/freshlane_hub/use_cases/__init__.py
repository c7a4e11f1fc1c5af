"""Everything that changes the hub's data on someone's behalf, or that spans several apps.

The API, the dashboard, commands and workers call these. A use case that a person starts takes
`by`, and writes its audit entry in the same transaction as the change.
"""
