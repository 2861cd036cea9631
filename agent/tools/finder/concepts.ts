/**
 * Each line is one idea, in the words that people ask for it in. A query and a description that
 * share no word, or no language, still meet on a line.
 */
export const CONCEPTS = `
file, 文件, 档案, 檔案
folder, directory, dir, 目录, 文件夹, 資料夾
read, view, show, cat, contents, 读, 读取, 阅读, 查看, 看看, 显示, 内容, 讀取
write, save, overwrite, 写, 写入, 保存, 存储, 儲存
create, new, add, make, set up, 创建, 新建, 添加, 新增, 加入, 建立, 设置, 导入
edit, change, modify, replace, update, fix, patch, rename, 编辑, 修改, 更改, 替换, 更新, 改, 修复, 編輯
delete, remove, cancel, stop, drop, erase, 删除, 删掉, 移除, 取消, 刪除
list, enumerate, 列出, 列表, 清单, 哪些, 所有
search, find, look up, look for, query, locate, 搜索, 搜, 查找, 查询, 检索, 寻找, 找, 查, 搜尋
grep, regex, regular expression, pattern, string, keyword, 正则, 字符串, 关键词, 关键字, 匹配, 全文
code, source, program, 代码, 源码, 编程, 程式碼
symbol, function, class, method, definition, defined, variable, 符号, 函数, 类, 方法, 定义, 变量
project, codebase, repository, repo, 项目, 工程, 仓库, 代码库, 項目, 專案
map, outline, tree, structure, overview, layout, 结构, 概览, 大纲, 树, 結構
test, pytest, jest, unit test, 测试, 单测, 測試
run, execute, 运行, 执行, 跑, 執行
git, version control, 版本控制, 版本管理
status, state, uncommitted, staged, 状态, 暂存
diff, difference, compare, 差异, 对比, 比较, 改动, 改了, 区别
log, history, 日志, 历史
commit, check in, 提交
branch, checkout, switch, 分支, 切换
shell, bash, command, terminal, script, cli, 命令, 终端, 脚本, 指令, 終端
shell, install, dependency, kill, process, port, zip, unzip, compress, copy, build, 安装, 依赖, 进程, 端口, 压缩, 解压, 复制, 编译
web, internet, online, google, news, weather, 网上, 网络, 上网, 互联网, 联网, 新闻, 天气, 查资料, 網路
url, page, webpage, website, site, link, 网页, 网址, 链接, 网站, 页面, 網頁
fetch, download, scrape, crawl, 抓取, 下载, 爬取, 获取
notebook, jupyter, ipynb, cell, 笔记本, 单元格
chunk, split, segment, piece, 分块, 切分, 拆分, 分割, 分段, 切片, 切成, 分成
text, 文本, 文字
ocr, recognise, recognize, scan, extract, 识别, 扫描, 提取
image, picture, photo, png, jpg, 图片, 图像, 照片, 圖片
document, doc, report, 文档, 报告
generate, convert, export, render, 生成, 转换, 导出, 转成
pdf, word, docx, html, markdown
kb, knowledge base, knowledge, rag, 知识库, 知识, 资料库, 知識庫
task, todo, to-do, checklist, 任务, 待办, 事项, 任務
complete, done, finish, mark, 完成, 标记
memory, remember, memorise, memorize, in mind, about me, 记忆, 记住, 记得, 记一下, 記憶, 記住, 記得
store, remember, keep, note down, 记住, 记下, 记一下, 记录, 存储
recall, retrieve, 回忆, 想起, 记得, 召回
forget, 忘记, 忘掉, 遗忘
schedule, reminder, remind, alarm, cron, recurring, timer, daily, weekly, tomorrow, ping me, wake me, 定时, 提醒, 叫我, 分钟后, 小时后, 日程, 调度, 闹钟, 计划, 每天, 每周, 明天, 排程
notify, notification, alert, message, 通知, 消息, 推送
event, trigger, 事件, 触发
subscribe, subscription, watch, monitor, 订阅, 监听, 监控, 监视
profile, preference, personal, 画像, 偏好, 个人, 喜好
feedback, rating, rate, 反馈, 评价
learn, lesson, strategy, 学习, 学到, 策略, 经验
browser, browse, chrome, chromium, click, form, navigate, log in, sign in, 浏览器, 浏览, 点击, 登录, 表单, 瀏覽器
open, launch, start, 打开, 启动, 开启
application, app, software, 应用, 软件, 程序, 應用
system, computer, machine, os, 系统, 电脑, 计算机, 机器, 系統
info, information, cpu, ram, disk, battery, uptime, 信息, 内存, 磁盘, 硬盘, 空间, 处理器, 电量
screenshot, screen, capture, desktop, 截图, 截屏, 屏幕, 桌面, 截圖
research, study, 研究, 科研, 调研
paper, article, literature, arxiv, 论文, 文献, 文章, 論文
reproduce, reproducer, replicate, 复现, 重现
experiment, experimenter, ablation, 实验, 试验, 消融, 實驗
note, lab, 笔记
pipeline, workflow, end to end, 流程, 流水线, 工作流
email, mail, 邮件, 邮箱
calendar, meeting, 日历, 会议
database, sql, 数据库
spreadsheet, excel, table, csv, 表格, 电子表格
translate, translation, 翻译
summarise, summarize, summary, 总结, 摘要, 概括
review, audit, 审查, 评审, 审阅
deploy, release, publish, 部署, 发布
chart, plot, graph, 图表, 绘图, 画图
slide, presentation, powerpoint, 幻灯片, 演示文稿
issue, ticket, bug, 工单, 缺陷
calculate, compute, sum, arithmetic, 计算, 求和
`;
