"""Small code lists for tests. Their names and codes are model-written."""

from bingli.core.models.loading import model_named
from bingli.core.operations import extract
from bingli.core.operations.importing import import_inputs
from bingli.core.runtime.progress import SILENT
from bingli.core.terminology.names import Term
from tests.support import inputs, write_csv


def _terms(text):
    return [Term(*reversed(line.split())) for line in text.strip().split("；")]


DIAGNOSES = _terms("""
    I10 高血压；I10.x00 高血压；I11.900 高血压性心脏病；I21.900 急性心肌梗死；
    I25.200 陈旧性心肌梗死；I25.103 冠状动脉粥样硬化性心脏病；I20.000 不稳定型心绞痛；
    I48.x01 心房颤动；I63.900 脑梗死；E10.900 1型糖尿病；E11.900 2型糖尿病；
    E11.401+G63.2* 2型糖尿病性周围神经病；C56.x00 卵巢恶性肿瘤；D27.x00 卵巢良性肿瘤；
    N83.201 卵巢囊肿；C50.900 乳腺恶性肿瘤；C34.900 肺恶性肿瘤；J18.900 肺炎；
    K35.800 急性阑尾炎；K29.500 慢性胃炎；K80.200 胆囊结石；N20.000 肾结石；
    M8010/3 癌；M8140/3 腺癌；A16.200 肺结核；J45.900 支气管哮喘
""")
OPERATIONS = _terms("""
    51.2200 胆囊切除术；51.2300 腹腔镜下胆囊切除术；47.0901 阑尾切除术；
    47.0100 腹腔镜下阑尾切除术；65.2901 卵巢病损切除术；65.3900 单侧卵巢切除术；
    65.5100 双侧卵巢切除术；54.5901 肠粘连松解术；06.3100 甲状腺病损切除术；
    36.0700 经皮冠状动脉支架置入术；88.5500 冠状动脉造影
""")


def write_list(path, terms=DIAGNOSES):
    return write_csv(path, [["编码", "名称"], *([term.code, term.name] for term in terms)])


def extracted(project, folder, *cells, column="出院诊断"):
    """A run of the dictionary over a table with these cells."""
    rows = [["住院号", column], *([f"A{number}", cell] for number, cell in enumerate(cells))]
    path = write_csv(folder / "首页.csv", rows)
    model = model_named("dictionary")
    extractor = extract.project_extractor(project, model, SILENT)
    what = import_inputs(project, inputs(path), SILENT, for_extraction=True)
    run = extract.start_run(project, extractor, model, path.name, what)
    extract.continue_run(project, run, extractor, SILENT)
    return run
