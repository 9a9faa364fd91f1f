"""A strategy of your own. In this folder: plume-locator simulate --strategy hunch_strategy:Hunch"""

from scipy.spatial import KDTree

from plume_locator.search.strategies.navigator import Navigator


class Hunch(Navigator):
    legs = 0

    def plan(self, robot_m):
        if self.is_sure():  # the default stopping rule
            return None
        if self.legs % 4 == 0:  # of a few places where the source may be, take the least visited
            maybe_m, box_m = self.estimate(settled=False).samples_m, self.arena.site.bounds
            places_m = self.rng.uniform(*box_m, (3, 3)) if maybe_m is None else self.rng.choice(maybe_m, 3)
            unvisited_m, _ = KDTree(self.history.readings().position_m).query(places_m)
            self.goal_m = places_m[unvisited_m.argmax()]
        self.legs += 1
        return self.towards(robot_m, self.goal_m)  # round the walls
