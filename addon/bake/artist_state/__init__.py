"""Keep the artist's state through a bake, take in their edits, and bring both back.

What the bake wrote, it recognises and may replace. Everything else is the artist's, as it stands.

1. Set aside: `stash`, `own_action`. `ownership` and `generated_objects` know what is the bake's.
2. Edited while baked: `edits` reads changed keys, and `moves` changes without a key.
   `origin_detection` finds Set Origin, Apply and changes of parent by comparing with `snapshots`,
   `origin_rewriting` follows them, and `undo` takes that back. `piece_edits` reads the rest of
   what was done to pieces.
3. Brought back: `restore` puts the edits on the stashed state, for as long as `authored` says.
"""
