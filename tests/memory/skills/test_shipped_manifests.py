from memory.skills import manifests, shipped


def test_shipped_skills_read_the_same_without_yaml():
    skills = [*shipped.starters().values(), *shipped.guides().values()]
    assert skills
    for skill in skills:
        read = manifests.read(skill.text(), skill.name)
        assert (skill.description, skill.cues) == (read.description, read.cues)
