"""`motivlab list`."""

from typing import Annotated, Any

from typer import Argument


def list_names(
    name: Annotated[str | None, Argument(help="An env or agent whose parameters to show.")] = None,
) -> None:
    """List the envs, agents and studies, or the parameters of one."""
    from agents import registry
    from motivcore import checks
    from motivlab import studies
    from motivlab.experiments.engine import envs

    if name is None:
        _section("Envs", dict.fromkeys(envs.own_ids(), ""))
        _section("Agents", {each: entry.description for each, entry in registry.ZOO.items()})
        found = studies.collections().items()
        _section("Studies", {each: ", ".join(collection.studies) for each, collection in found})
        return
    declared: dict[str, Any] = {}
    if checks.one_of("env or agent", name, [*envs.own_ids(), *registry.ZOO]) in registry.ZOO:
        maker = registry.resolve(name)
        parameters = list(checks.parameters(maker).values())[1:]
        declared = getattr(maker, "declared_parameters", dict)()
    else:
        parameters = list(checks.parameters(envs.creator(envs.resolve(name))).values())
    defaults = {each.name: "" if each.default is each.empty else repr(each.default) for each in parameters}
    width = max(map(len, defaults.values()), default=0)
    _section(name, {key: f"{text:{width}}  {declared.get(key, '')}" for key, text in defaults.items()})


def _section(title: str, rows: dict[str, str]) -> None:
    width = max(map(len, rows), default=0)
    print(f"{title}:", *(f"  {name:{width}}  {text}".rstrip() for name, text in rows.items()), sep="\n")
