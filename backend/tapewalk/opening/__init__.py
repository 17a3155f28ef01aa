"""`tapewalk open`: runs a file of the user's own, and shows its backward pass on the page.

    command ─▶ server ─▶ watcher ─▶ (another process) child ─▶ script ─▶ capture

Only the command, and a change to a file on disk, start a run. A request never does. Nothing that
`tapewalk serve` loads imports this folder.
"""
