"""A humanoid ragdoll for scripts, and the joints of any ragdoll in a plane."""
