"""Objects as `plume_interfaces/SceneObjects`."""

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from plume_interfaces import msg
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from seg_nodes.objects.boxes import SceneObject


def objects_message(header: Header, objects: list[SceneObject]) -> msg.SceneObjects:
    return msg.SceneObjects(header=header, objects=[_message(found) for found in objects])


def _message(found: SceneObject) -> msg.SceneObject:
    centroid, centre, size, turn = (
        dict(zip("xyzw", values.tolist(), strict=False))
        for values in (
            found.centroid,
            found.box_centre,
            found.box_size,
            Rotation.from_matrix(found.box_axes).as_quat(),
        )
    )
    message = msg.SceneObject(
        label=found.label,
        name=found.name,
        kind=found.kind,
        point_count=found.point_count,
        centroid=Point(**centroid),
        box_pose=Pose(position=Point(**centre), orientation=Quaternion(**turn)),
        box_size=Vector3(**size),
        support=-1 if found.support is None else found.support,
    )
    if found.plane is not None:
        message.plane.coef = found.plane
    return message
