"""Mesh files. trimesh splits and regroups the faces of OFF, OBJ and PLY, so only STL is left to it."""
