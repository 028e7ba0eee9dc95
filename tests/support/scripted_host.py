from tests.support.mock_host import MockHost
from tests.support.xspaces import write_xspace


class ScriptedHost(MockHost):
    """Answers each capture in turn with steps of so many ms, or with a fault."""

    def __init__(self, folder, script):
        super().__init__([turn if isinstance(turn, str) else "ok" for turn in script])
        self._traces = [self._steps(folder, turn) if isinstance(turn, int) else b"" for turn in script]

    @staticmethod
    def _steps(folder, step_ms):
        starts = range(0, 1000, step_ms)
        calls = [("train_step", start, 20, {"tf_function_call": "notTraced"}) for start in starts]
        ops = [("a:MatMul", start, 20) for start in starts]
        return write_xspace(folder / "made.pb", {"python": calls, "ops": ops}).read_bytes()

    def _profile(self, message, context):
        self.trace = self._traces[min(len(self.requests), len(self._traces) - 1)]
        return super()._profile(message, context)
