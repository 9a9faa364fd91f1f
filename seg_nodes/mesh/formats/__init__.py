"""Mesh files. trimesh splits and regroups the faces of OFF, OBJ and PLY, so it gets STL and GLB."""
