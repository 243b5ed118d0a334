"""What every part of the add-on needs: errors, units, matrices, actions and views."""
