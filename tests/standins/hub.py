"""A loopback Hugging Face Hub with one data set, which the real `huggingface_hub` can download."""

import hashlib

from tests.standins.site import Served, Site


class Hub(Site):
    def __init__(self, repo):
        super().__init__()
        self.repo = repo

    def commit(self, files, *refs):
        """Publish `files` (bytes by path) under these branches or tags, and return the commit's hash."""
        sha = hashlib.sha1(repr(files).encode()).hexdigest()
        api = f"/api/datasets/{self.repo}"
        for ref in (sha, *refs):
            self.pages[f"{api}/revision/{ref}"] = {"id": self.repo, "sha": sha}
        tree = []
        for path, data in files.items():
            oid = hashlib.sha1(data).hexdigest()
            tree.append({"type": "file", "path": path, "size": len(data), "oid": oid})
            headers = {"X-Repo-Commit": sha, "ETag": f'"{oid}"'}
            self.pages[f"/datasets/{self.repo}/resolve/{sha}/{path}"] = Served(data, headers=headers)
        self.pages[f"{api}/tree/{sha}"] = tree
        return sha

    def reply(self, seen):
        served = super().reply(seen)
        if served.status != 404:
            return served
        code = "RevisionNotFound" if f"/{self.repo}/" in seen.path else "RepoNotFound"
        return Served({"error": code}, 404, {"X-Error-Code": code})
