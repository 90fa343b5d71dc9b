from toolcast.runtime import ABSENT


class Tools:
    def edit_note(self, args, ctx):
        absent = {"title": None, "body": None, "due": ABSENT}
        return {"got": {name: item for name, item in vars(args).items() if item != absent[name]}}
