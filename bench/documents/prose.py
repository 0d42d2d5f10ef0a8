"""Invented text."""

from random import Random

NOUNS = """harbour council orchard engine ledger bridge survey kitchen timetable reservoir workshop
committee library furnace meadow invoice contractor railway laboratory cellar pavement warehouse
exhibition neighbourhood thermometer greenhouse newsletter foundation estuary machinery volunteer parish
budget lantern quarry tenant roof pump path mill""".split()
VERBS = """repaired measured ordered inspected replaced described opened supplied painted approved
recommended photographed delivered examined rebuilt moved sold found kept funded""".split()
ADJECTIVES = """old northern quiet temporary wooden larger annual damaged second narrow unexpected
agricultural electrical international comfortable small new empty grey public""".split()
LINKS = ["and", "but", "because", "although", "while", "after", "so"]
PLACES = ["near", "behind", "for", "with", "under", "beside", "without", "from"]
MONTHS = "January February March April May June July August September October November December".split()
HAN_SUBJECTS = "社区中心 当地居民 研究小组 这家工厂 学校图书室 管理部门 志愿者们 新建车站".split()
HAN_VERBS = "完成了 检查了 增加了 讨论了 记录了 改善了 提供了 安排了".split()
HAN_OBJECTS = (
    "年度维修计划 周边道路交通 冬季供水情况 各类设备费用 农业技术培训 河流水质数据 夜间值班时间 公共服务项目".split()
)


class Prose:
    def __init__(self, random: Random, chinese: bool) -> None:
        self.random, self.chinese = random, chinese

    def thing(self) -> str:
        pick = self.random.choice
        return pick(
            [
                f"the {pick(NOUNS)}",
                f"the {pick(ADJECTIVES)} {pick(NOUNS)}",
                f"{self.random.randint(2, 480)} {pick(NOUNS)}s",
            ]
        )

    def clause(self) -> str:
        pick = self.random.choice
        if self.chinese:
            return (
                pick(["", f"{self.random.randint(1, 12)}月"]) + pick(HAN_SUBJECTS) + pick(HAN_VERBS) + pick(HAN_OBJECTS)
            )
        tail = pick(["", f" {pick(PLACES)} {self.thing()}", f" in {pick(MONTHS)}"])
        return f"{self.thing()} {pick(VERBS)} {self.thing()}{tail}"

    def sentence(self) -> str:
        text = self.clause()
        if self.random.random() < 0.5:
            text += ("，" if self.chinese else f", {self.random.choice(LINKS)} ") + self.clause()
        return text + "。" if self.chinese else text[0].upper() + text[1:] + "."

    def paragraph(self) -> str:
        return ("" if self.chinese else " ").join(self.sentence() for _ in range(self.random.randint(1, 4)))

    def name(self, most_words: int = 3) -> str:
        if self.chinese:
            return self.random.choice(HAN_OBJECTS)[: 2 * self.random.randint(1, most_words)]
        words = [*self.random.sample(ADJECTIVES, self.random.randint(0, most_words - 1)), self.random.choice(NOUNS)]
        return " ".join(words).capitalize()

    def value(self, kind: str) -> str:
        number = self.random.randint
        return {
            "name": self.name(),
            "word": self.name(1),
            "long": self.clause().capitalize(),
            "count": str(number(1, self.random.choice([9, 99, 5000]))),
            "money": f"{number(100, 900000) / 100:,.2f}",
            "share": f"{number(1, 999) / 10}%",
            "date": f"{number(1, 28)} {self.random.choice(MONTHS)[:3]} {number(2021, 2032)}",
            "code": f"{''.join(self.random.sample('ABDEFHKMNPRT', 3))}-{number(100, 999)}",
        }[kind]
